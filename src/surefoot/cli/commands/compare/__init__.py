"""surefoot compare"""
