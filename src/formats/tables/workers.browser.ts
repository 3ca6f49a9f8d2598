// Browsers decode on the page's thread, since only files on disk go to workers.
export { decodeJob as decodeElsewhere } from "./decode.ts";
