# Essential states, learned from successful episodes. Edit freely: once edited, this file no
# longer has the digest below, and is then replaced only with your consent.
version: 1
learned: "2be12a3aa0ea"
states:
  - name: The app is open
    checks:
      - activity: com.android.settings
  - name: Wi-Fi is on
    where:
      - present: {id: switch_widget, same_row: {text: Wi-Fi}}
    checks:
      - present: {id: switch_widget, same_row: {text: Wi-Fi}, checked: true}
    at_end: true
