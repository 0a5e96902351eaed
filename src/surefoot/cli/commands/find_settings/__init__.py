"""surefoot find-settings"""
