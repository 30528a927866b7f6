import type { Complaint } from '../probe.ts';

export function statusComplaints(status: number): Complaint[] | undefined {
  return status >= 200 && status < 300 ? undefined : [{ reason: `status is ${status}, not 2xx`, unlessRead: 'status' }];
}
