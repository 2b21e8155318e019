from hf_firo.cli import main

raise SystemExit(main())
