/** Undefined for text that is not base64. */
export function fromBase64(text: string): Uint8Array | undefined {
  try {
    const characters = atob(text);
    return new Uint8Array(characters.length).map((_, n) => characters.charCodeAt(n));
  } catch {
    return undefined;
  }
}

export function toBase64(bytes: Uint8Array): string {
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}

/** xarray spells a float in an attribute as the base64 of a double. */
export function doubleFromBase64(text: string): number | undefined {
  const bytes = fromBase64(text);
  return bytes?.length === 8 ? new Float64Array(bytes.buffer)[0] : undefined;
}
