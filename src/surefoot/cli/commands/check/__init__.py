"""surefoot check"""
