// Who uses a card.
import { bytes, counted, percent } from './format.js';

/** @type {Record<string, string>} */
const KINDS = { slurm_job: 'job ', pod: 'pod ', container: 'container ' };

export const TENANTS_UNKNOWN = 'Who uses a card shows with sensors.processes = on, where its driver tells.';

/**
 * @param {Card} card
 * @returns {Tenant[] | null} Null if that is not known.
 */
export const tenantsOf = ({ sensors }) => (sensors && sensors.tenants) || null;

/** @param {Tenant} tenant */
export function tenantName({ kind, tenant, user }) {
  const name = (KINDS[kind] || '') + tenant;
  return kind === 'slurm_job' && user ? `${name} (${user})` : name;
}

/** @param {Tenant} tenant */
export const tenantLoad = (tenant) => [
  tenant.processes ? counted(tenant.processes, 'program') : 'holds it with no program',
  tenant.memory_bytes !== null && bytes(tenant.memory_bytes),
  tenant.utilization_ratio !== null && `${percent(tenant.utilization_ratio)} busy`,
  tenant.mig_instance !== null && `MIG instance ${tenant.mig_instance}`,
].filter(Boolean).join(' · ');
