# Essential states, learned from successful episodes. Edit freely: once edited, this file no
# longer has the digest below, and is then replaced only with your consent.
version: 1
learned: "f29ab8a98a21"
states:
  - name: The app is open
    checks:
      - activity: com.google.android.documentsui
  - name: "{file_name} is picked"
    checks:
      - tap: {id: title, text: "{file_name}"}
      - present: {id: breadcrumb_text, text: "{folder}"}
  - name: MOVE is tapped
    checks:
      - tap: {id: button1, text: MOVE}
      - present: {id: breadcrumb_text, text: "{destination}"}
  - name: "{file_name} is listed again"
    then_never:
      - present: {id: title, text: "{file_name}"}
      - present: {id: breadcrumb_text, text: "{folder}"}
  - name: MOVE is tapped elsewhere
    then_never:
      - tap: {id: button1, text: MOVE}
