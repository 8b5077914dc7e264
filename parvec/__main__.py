from parvec.cli.main import main

main()
