/** The example of the README and of docs/reports.md. The 17th is a Sunday. */
export async function recordWorkedExample(service) {
  await service.record([3, 8, 23, 32], '2020-05-17');
  await service.record([3, 23, 43, 54], '2020-05-18');
  await service.record([3, 5, 23, 32, 56, 78], '2020-05-19');
}

export const THREE_DAYS = { from: '2020-05-17', to: '2020-05-19' };

export const idsFrom = (first, length) => Array.from({ length }, (_, index) => first + index);
