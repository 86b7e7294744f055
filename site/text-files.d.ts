// bundle.mjs turns these files into strings.
declare module "*.css" {
  const text: string;
  export default text;
}

declare module "*pp" {
  const text: string;
  export default text;
}
