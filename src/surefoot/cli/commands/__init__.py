"""One module or folder for each subcommand.

A `command` has the options, and loads the rest only when it runs, so that --help is instant.
"""
