"""surefoot suggest"""
