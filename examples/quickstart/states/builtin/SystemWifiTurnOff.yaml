# Essential states, learned from successful episodes. Edit freely: once edited, this file no
# longer has the digest below, and is then replaced only with your consent.
version: 1
learned: "fd4dcdebca44"
states:
  - name: The app is open
    checks:
      - activity: com.android.settings
  - name: Wi-Fi is off
    where:
      - present: {id: switch_widget, same_row: {text: Wi-Fi}}
    checks:
      - present: {id: switch_widget, same_row: {text: Wi-Fi}, checked: false}
    at_end: true
