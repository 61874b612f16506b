import { basicCatalog } from "@a2ui/lit/v0_9";
import { renderMarkdown } from "@a2ui/markdown-it";
import { MessageProcessor } from "@a2ui/web_core/v0_9";
import { setMarkdownRenderer } from "@a2ui/web_core/v0_9/basic_catalog";

setMarkdownRenderer(renderMarkdown);

/**
 * Draws one card from all of its A2UI messages.
 * @param {any[]} operations
 * @param {(action: object) => void} onAction
 * @returns {HTMLElement[]}
 */
export function draw(operations, onAction) {
  const processor = new MessageProcessor([basicCatalog], onAction);
  // Cards in a chat name the same catalog by CopilotKit's id for it.
  const renamed = operations.map((operation) =>
    operation.createSurface
      ? { ...operation, createSurface: { ...operation.createSurface, catalogId: basicCatalog.id } }
      : operation,
  );
  processor.processMessages(renamed);
  const surfaces = [...processor.model.surfacesMap.values()];
  return surfaces.map((surface) => Object.assign(document.createElement("a2ui-surface"), { surface }));
}
