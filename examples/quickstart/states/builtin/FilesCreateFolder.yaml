# Essential states, learned from successful episodes. Edit freely: once edited, this file no
# longer has the digest below, and is then replaced only with your consent.
version: 1
learned: "be7d8447c0ef"
states:
  - name: The app is open
    checks:
      - activity: com.google.android.documentsui
  - name: "{folder_name} is shown"
    checks:
      - present: {id: title, text: "{folder_name}"}
      - present: {id: breadcrumb_text, text: "{folder}"}
  - name: Undoing it
    then_never:
      - tap: {pattern: "^(delete|remove|discard|undo)\\b"}
