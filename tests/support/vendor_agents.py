"""One small agent, written on each vendor's client. Every second call of it is streamed."""

import base64


class Agent:
    def __init__(self):
        self.taps = 0

    def step(self, goal, screen):
        prompt = f"{goal} Taps so far: {self.taps}."
        label = self.ask(prompt, screen.screenshot, streamed=self.taps % 2 == 1)
        if label == "DONE":
            return {"action_type": "status", "goal_status": "complete"}
        self.taps += 1
        return {"action_type": "click", "index": screen.find(text=label).index}


def chat_messages(prompt, png):
    url = f"data:image/png;base64,{base64.b64encode(png).decode()}"
    content = [{"type": "text", "text": prompt}, {"type": "image_url", "image_url": {"url": url}}]
    return [{"role": "user", "content": content}]


def chat_text(response, streamed):
    if streamed:
        return "".join(chunk.choices[0].delta.content or "" for chunk in response)
    return response.choices[0].message.content


class OnOpenAI(Agent):
    model = "gpt-4o"

    def __init__(self):
        import openai

        super().__init__()
        self.client = openai.OpenAI()

    def ask(self, prompt, png, streamed):
        response = self.client.chat.completions.create(
            model=self.model, messages=chat_messages(prompt, png), stream=streamed
        )
        return chat_text(response, streamed)


class OnAnthropic(Agent):
    model = "claude-haiku-4-5"

    def __init__(self):
        import anthropic

        super().__init__()
        self.client = anthropic.Anthropic()

    def ask(self, prompt, png, streamed):
        image = {"type": "base64", "media_type": "image/png"}
        image["data"] = base64.b64encode(png).decode()
        content = [{"type": "text", "text": prompt}, {"type": "image", "source": image}]
        request = {"model": self.model, "max_tokens": 200}
        request["messages"] = [{"role": "user", "content": content}]
        if not streamed:
            return self.client.messages.create(**request).content[-1].text
        with self.client.messages.stream(**request) as stream:
            return stream.get_final_text()


class OnGemini(Agent):
    model = "gemini-2.5-flash"

    def __init__(self):
        from google import genai

        super().__init__()
        self.client = genai.Client()

    def ask(self, prompt, png, streamed):
        from google.genai.types import Part

        contents = [prompt, Part.from_bytes(data=png, mime_type="image/png")]
        if not streamed:
            return self.client.models.generate_content(model=self.model, contents=contents).text
        chunks = self.client.models.generate_content_stream(model=self.model, contents=contents)
        return "".join(chunk.text for chunk in chunks)


class OnLiteLLM(Agent):
    def __init__(self, model):
        super().__init__()
        self.model = model

    def ask(self, prompt, png, streamed):
        import litellm

        messages = chat_messages(prompt, png)
        response = litellm.completion(model=self.model, messages=messages, stream=streamed)
        return chat_text(response, streamed)


AGENTS = {"openai": OnOpenAI, "anthropic": OnAnthropic, "gemini": OnGemini}
