export function onHugePages<T>(data: T): T {
  return data;
}
