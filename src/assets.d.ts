// scripts/asset-modules.cjs turns these files into modules.

declare module '*.lua' {
  /** The file's text, with what it includes. */
  const lua: string;
  export default lua;
}

declare module '*.wasm' {
  const base64: string;
  export default base64;
}
