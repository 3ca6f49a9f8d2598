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
