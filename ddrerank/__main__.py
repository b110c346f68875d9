from ddrerank.cli import main

main()
