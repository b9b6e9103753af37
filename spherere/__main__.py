from spherere.cli import main

raise SystemExit(main())
