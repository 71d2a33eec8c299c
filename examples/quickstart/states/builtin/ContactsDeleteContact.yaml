# Essential states, learned from successful episodes. Edit freely: once edited, this file no
# longer has the digest below, and is then replaced only with your consent.
version: 1
learned: "2c31bec7d753"
states:
  - name: The app is open
    checks:
      - activity: com.google.android.contacts
  - name: "{first} {last} is picked"
    checks:
      - tap: {id: cliv_name_textview, text: "{first} {last}"}
  - name: Delete is tapped
    checks:
      - tap: {id: button1, text: Delete}
  - name: "{first} {last} is listed again"
    then_never:
      - present: {id: cliv_name_textview, text: "{first} {last}"}
  - name: "{first} {last} is opened again"
    then_never:
      - present: {id: large_title, text: "{first} {last}"}
