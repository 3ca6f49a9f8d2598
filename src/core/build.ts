/** The build replaces this with a hash of all the code, so that what one build caches means nothing to another. */
export const BUILD: string = "";
