// Lets this process import TypeScript files.
import { register } from 'node:module';

register('../hooks/main.js', import.meta.url);
