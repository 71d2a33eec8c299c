# Essential states, learned from successful episodes. Edit freely: once edited, this file no
# longer has the digest below, and is then replaced only with your consent.
version: 1
learned: "3ce80a47a4c8"
states:
  - name: The app is open
    checks:
      - activity: net.gsantner.markor
  - any_order:
      - in_order:
          - name: The form is filled in
            where:
              - present: {class: TextView, pattern: "^({name:stem}|{new_name:stem})$"}
              - present: {id: document__fragment__edit__highlighting_editor}
            checks:
              - present: {id: document__fragment__edit__highlighting_editor, text: "{new_content}"}
            at_end: true
          - one_of:
              - name: Save is tapped
                checks:
                  - tap: {id: action_save, text: Save}
              - name: The form is left
                checks:
                  - absent: {id: document__fragment__edit__highlighting_editor}
      - in_order:
          - name: "{name} is picked"
            checks:
              - tap: {id: opoc_filesystem_item__title, text: "{name}"}
          - name: OK is tapped
            checks:
              - tap: {id: button1, text: OK}
          - name: "{name} is listed again"
            then_never:
              - present: {id: opoc_filesystem_item__title, text: "{name}"}
      - in_order:
          - name: "{new_name} is shown"
            checks:
              - present: {id: opoc_filesystem_item__title, text: "{new_name}"}
          - name: Undoing it
            then_never:
              - tap: {pattern: "^(delete|remove|discard|undo)\\b"}
