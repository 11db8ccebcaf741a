// oxlint-disable import/no-unassigned-import
import './deny.ts';
import './check-all.ts';
