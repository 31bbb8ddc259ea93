from tmlrun.cli.main import main

main()
