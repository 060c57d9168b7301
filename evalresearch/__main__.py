from evalresearch.cli import main

main()
