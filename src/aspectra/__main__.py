from aspectra.cli.main import main

main()
