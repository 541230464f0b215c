from helpers.cli.main import main

main()
