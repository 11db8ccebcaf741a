// Lets this process import TypeScript files: `node --import tsmpi/register program.ts`.
import { register } from 'node:module';

process.setSourceMapsEnabled(true);
register('../hooks/main.js', import.meta.url);
