# Essential states, learned from successful episodes. Edit freely: once edited, this file no
# longer has the digest below, and is then replaced only with your consent.
version: 1
learned: "d3ac963cac19"
states:
  - name: The app is open
    checks:
      - activity: net.gsantner.markor
  - name: "{folder_name} is shown"
    checks:
      - present: {id: opoc_filesystem_item__title, text: "{folder_name}"}
  - name: Undoing it
    then_never:
      - tap: {pattern: "^(delete|remove|discard|undo)\\b"}
