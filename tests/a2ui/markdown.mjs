// Reads a list of Markdown documents from stdin. Prints, for each, whether the renderers' parser
// finds an image in it, and the text that it shows.
import { json } from 'node:stream/consumers';
import markdownit from 'markdown-it';

const parsers = [markdownit(), markdownit({ linkify: true }), markdownit('commonmark', { html: false })];
const inline = (parser, text) => parser.parse(text, {}).flatMap((token) => token.children ?? []);
const hasImage = (text) => parsers.some((parser) => inline(parser, text).some((token) => token.type === 'image'));

const results = (await json(process.stdin)).map((text) => ({
  image: hasImage(text),
  shown: inline(parsers[0], text).map((token) => (token.type === 'text' ? token.content : `<${token.type}>`)).join(''),
}));
console.log(JSON.stringify(results));
