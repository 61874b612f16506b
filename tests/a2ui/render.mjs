// Reads {version, messages} from stdin, validates each message against that version's published
// schema, feeds it to the real processor, and prints the texts that each surface shows.
import { readFileSync } from 'node:fs';
import { json } from 'node:stream/consumers';
import { basicCatalog as catalogV1 } from '@a2ui/web_core/catalogs/basic/v1';
import { A2uiMessageProcessor } from '@a2ui/web_core/v0_8';
import { DataContext, MessageProcessor } from '@a2ui/web_core/v0_9';
import { basicCatalog } from '@a2ui/web_core/v0_9/basic_catalog';
import Ajv from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';

function validator(version) {
  const folder = { 'v0.8': 'v0_8', 'v1.0': 'v1_0' }[version] ?? 'v0_9';
  const schema = (name) =>
    JSON.parse(readFileSync(new URL(`node_modules/@a2ui/web_core/src/${folder}/schemas/${name}.json`, import.meta.url), 'utf8'));
  const ajv = new Ajv({ strict: false });
  addFormats(ajv);
  if (folder === 'v0_8') return ajv.compile(schema('server_to_client_with_standard_catalog'));
  ajv.addSchema({ ...schema('catalogs/basic/catalog'), $id: `https://a2ui.org/specification/${folder}/catalog.json` });
  ajv.addSchema(schema('common_types'));
  return ajv.compile(schema(folder === 'v1_0' ? 'agent_to_renderer' : 'server_to_client'));
}

function rendererV08() {
  const processor = new A2uiMessageProcessor();
  const texts = (node, surfaceId) => {
    const { text, child, children, tabItems, entryPointChild, contentChild } = node.properties;
    if (node.type === 'Text') return [text.literalString ?? processor.getData(node, text.path, surfaceId) ?? ''];
    const inner = children ?? tabItems?.map((tab) => tab.child) ?? [child, entryPointChild, contentChild];
    return inner.filter(Boolean).flatMap((each) => texts(each, surfaceId));
  };
  return { processor, shown: (id, surface) => texts(surface.componentTree, id) };
}

function renderer(catalog) {
  const processor = new MessageProcessor([catalog]);
  const texts = (surface, id, scope) => {
    const { type, properties } = surface.componentsModel.get(id);
    const { text, child, children, tabs, trigger, content } = properties;
    if (type === 'Text') return [new DataContext(surface, scope).resolveDynamicValue(text) ?? ''];
    if (children?.componentId) {
      const path = processor.resolvePath(children.path, scope);
      return surface.dataModel.get(path).flatMap((_, index) => texts(surface, children.componentId, `${path}/${index}`));
    }
    const inner = children ?? tabs?.map((tab) => tab.child) ?? [child, trigger, content];
    return inner.filter(Boolean).flatMap((each) => texts(surface, each, scope));
  };
  return { processor, shown: (_, surface) => texts(surface, 'root', '/') };
}

const { version, messages } = await json(process.stdin);
const validate = validator(version);
const { processor, shown } = version === 'v0.8' ? rendererV08() : renderer(version === 'v1.0' ? catalogV1 : basicCatalog);
for (const message of messages) {
  // v0.9.1 has v0.9's messages, and no schema of its own in the package.
  if (!validate(version === 'v0.9.1' ? { ...message, version: 'v0.9' } : message)) {
    throw new Error(`${JSON.stringify(message).slice(0, 2000)}\nbreaks the schema: ${JSON.stringify(validate.errors.slice(-3))}`);
  }
  processor.processMessages([message]);
}
const surfaces = [...processor.getSurfaces()].map(([id, surface]) => [id, shown(id, surface)]);
console.log(JSON.stringify(Object.fromEntries(surfaces)));
