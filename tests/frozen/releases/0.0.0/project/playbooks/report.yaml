
steps:
  - {name: fetch, action: call_connector, connector: shop, endpoint: orders, output_key: orders}
  - {name: save, action: save_to_workspace, input_key: orders, table_name: kept}
  - {name: publish, action: route_output, title: Orders, data: '{orders}', destinations: [{type: document}, {type: folder, folder_id: reports, filename_template: orders, overwrite: true}, {type: notification}]}
  - {name: file, action: batch_move_files, files: [{file_id: inbox/note.txt}], routing_rules: {note: filed}, default_folder: filed, from_folders: [inbox]}
