# Essential states, learned from successful episodes. Edit freely: once edited, this file no
# longer has the digest below, and is then replaced only with your consent.
version: 1
learned: "f221c3d81895"
states:
  - name: The app is open
    checks:
      - activity: com.arduia.expense
  - any_order:
      - in_order:
          - name: "{name2} is picked"
            checks:
              - tap: {id: tv_name, text: "{name2}"}
          - name: CONFIRM is tapped
            checks:
              - tap: {id: button1, text: CONFIRM}
          - name: "{name2} is listed again"
            then_never:
              - present: {id: tv_name, text: "{name2}"}
          - name: "{name2} is opened again"
            then_never:
              - present: {id: tv_name_value, text: "{name2}"}
      - in_order:
          - name: "{name1} is picked"
            checks:
              - tap: {id: tv_name, text: "{name1}"}
          - name: CONFIRM is tapped
            checks:
              - tap: {id: button1, text: CONFIRM}
          - name: "{name1} is listed again"
            then_never:
              - present: {id: tv_name, text: "{name1}"}
          - name: "{name1} is opened again"
            then_never:
              - present: {id: tv_name_value, text: "{name1}"}
      - in_order:
          - name: "{name3} is picked"
            checks:
              - tap: {id: tv_name, text: "{name3}"}
          - name: CONFIRM is tapped
            checks:
              - tap: {id: button1, text: CONFIRM}
          - name: "{name3} is listed again"
            then_never:
              - present: {id: tv_name, text: "{name3}"}
          - name: "{name3} is opened again"
            then_never:
              - present: {id: tv_name_value, text: "{name3}"}
