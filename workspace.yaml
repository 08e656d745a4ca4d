# Tables and playbooks have locations of their own because every run loads its location again, and there may be thousands.
load_from:
  - python_module:
      module_name: platform_defs.definitions
      location_name: weirkeep
  - python_module:
      module_name: platform_defs.table_catalog
      location_name: warehouse_tables
  - python_module:
      module_name: platform_defs.playbooks.definitions
      location_name: playbooks
