export async function showChampion(){}
export async function classify(){}
