// Makes koffi look as if it were not installed.
const Module = require('node:module');

const load = Module._load;
Module._load = (name, ...rest) => {
  if (name === 'koffi') throw new Error(`Cannot find module '${name}'`);
  return load(name, ...rest);
};
