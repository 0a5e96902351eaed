"""surefoot simulate"""
