from anfis_cli.main import main

raise SystemExit(main())
