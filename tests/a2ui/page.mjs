// An application as docs/a2ui.md describes it, on Google's Lit renderer.
import { basicCatalog } from '@a2ui/lit/v0_9';
import { renderMarkdown } from '@a2ui/markdown-it';
import { MessageProcessor } from '@a2ui/web_core/v0_9';
import { setMarkdownRenderer } from '@a2ui/web_core/v0_9/basic_catalog';

const { document, location, EventSource } = globalThis;
const endpoint = new URL(location.href).searchParams.get('endpoint');
const session = crypto.randomUUID();
setMarkdownRenderer(renderMarkdown);

const processor = new MessageProcessor([basicCatalog], async (action) => {
  const response = await fetch(endpoint, {
    method: 'POST',
    headers: { 'content-type': 'application/json', 'x-helix-session': session, accept: 'application/a2ui+json' },
    body: JSON.stringify({ version: 'v0.9', action }),
  });
  processor.processMessages(await response.json());
});
processor.onSurfaceCreated((surface) => {
  document.body.append(Object.assign(document.createElement('a2ui-surface'), { id: surface.id, surface }));
});
processor.onSurfaceDeleted((id) => document.getElementById(id).remove());

globalThis.ask = (message) => {
  globalThis.source = new EventSource(`${endpoint}?${new URLSearchParams({ message, session })}`);
  globalThis.source.onmessage = (event) => processor.processMessages([JSON.parse(event.data)]);
};
