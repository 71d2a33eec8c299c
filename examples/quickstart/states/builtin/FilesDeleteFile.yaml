# Essential states, learned from successful episodes. Edit freely: once edited, this file no
# longer has the digest below, and is then replaced only with your consent.
version: 1
learned: "1ad4fee961f6"
states:
  - name: The app is open
    checks:
      - activity: com.google.android.documentsui
  - name: "{file_name} is picked"
    checks:
      - tap: {id: title, text: "{file_name}"}
      - present: {id: breadcrumb_text, text: "{folder}"}
  - name: OK is tapped
    checks:
      - tap: {id: button1, text: OK}
  - name: "{file_name} is listed again"
    then_never:
      - present: {id: title, text: "{file_name}"}
      - present: {id: breadcrumb_text, text: "{folder}"}
