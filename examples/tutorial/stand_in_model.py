"""Stands in for a model, so that the tutorial needs no key. It knows only how to switch Wi-Fi.

It serves OpenAI's chat API on this machine until it is interrupted.
Its one argument is the port, which is 8000 by default.
"""

import json
import re
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

#: What to tap on each page of Settings, the innermost page first.
LABELS = ["Wi-Fi", "Internet", "Network & internet"]


def choose_action(prompt):
    """Read the steps so far and the numbered elements off the prompt, and give the next action."""
    steps_taken = prompt.partition("Your actions so far:")[2].count("action_type")
    if steps_taken == 0:
        return {"action_type": "open_app", "app_name": "Settings"}
    if steps_taken <= len(LABELS):
        for label in LABELS:
            line = re.search(rf"(?m)^(\d+)\. {label}$", prompt)
            if line:
                return {"action_type": "click", "index": int(line[1])}
    return {"action_type": "status", "goal_status": "complete"}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        prompt = request["messages"][-1]["content"]
        reply = json.dumps(choose_action(prompt))
        completion = {
            "model": request["model"],
            "choices": [{"index": 0, "message": {"role": "assistant", "content": reply}}],
            # Roughly, a token is four characters.
            "usage": {"prompt_tokens": len(prompt) // 4, "completion_tokens": len(reply) // 4},
        }
        body = json.dumps(completion).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        """Keep the terminal quiet."""


if __name__ == "__main__":
    port = int(sys.argv[1]) if len(sys.argv) > 1 else 8000
    server = HTTPServer(("127.0.0.1", port), Handler)
    print(f"Serving at http://127.0.0.1:{server.server_port}/v1", flush=True)
    server.serve_forever()
