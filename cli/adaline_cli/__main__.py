from adaline_cli.main import main

main()
