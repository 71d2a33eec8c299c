# Essential states, learned from successful episodes. Edit freely: once edited, this file no
# longer has the digest below, and is then replaced only with your consent.
version: 1
learned: "a2fc819ec567"
states:
  - name: The app is open
    checks:
      - activity: com.android.settings
  - name: Use Bluetooth is on
    where:
      - present: {id: switch_widget, same_row: {text: Use Bluetooth}}
    checks:
      - present: {id: switch_widget, same_row: {text: Use Bluetooth}, checked: true}
    at_end: true
