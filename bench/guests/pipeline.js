import { model } from "helix";

export default async function* () {
  for await (const chunk of model.chat()) yield chunk;
}
