"""surefoot predict"""
