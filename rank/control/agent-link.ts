// How a process that tsmpirun started finds its agent.
import { Link } from './link.ts';
import { hubEndpoint } from './protocol.ts';

export function linkToAgent(folder: string): Link {
  return new Link(Number(process.env.TSMPI_RANK), hubEndpoint(folder));
}
