# Essential states, learned from successful episodes. Edit freely: once edited, this file no
# longer has the digest below, and is then replaced only with your consent.
version: 1
learned: "97d4991b6806"
states:
  - name: The app is open
    checks:
      - activity: com.google.android.contacts
  - name: The form is filled in
    checks:
      # API 33's dump has no hints, so the boxes are known by their order.
      - present: {xpath: "//node[@editable='true'][@text=$first]/following::node[@editable='true'][1]", text: "{last}"}
      - present: {xpath: "//node[contains(@class, 'Spinner')]/preceding::node[@editable='true'][1]", text: "{number:digits}"}
      - present: {class: Spinner, text: "{label}"}
    at_end: true
