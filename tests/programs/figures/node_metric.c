/* Writes a trace with an energy counter on a location of its own, as Score-P's metric plug-ins do. */
#include <otf2/otf2.h>
static OTF2_FlushType before(void *u, OTF2_FileType f, OTF2_LocationRef l, void *c, bool last)
{
    return OTF2_FLUSH;
}
int main(void)
{
    OTF2_FlushCallbacks flush = {before, NULL};
    OTF2_Archive *a = OTF2_Archive_Open("energy", "traces", OTF2_FILEMODE_WRITE, 1 << 20, 1 << 22, OTF2_SUBSTRATE_POSIX,
                                        OTF2_COMPRESSION_NONE);
    OTF2_Archive_SetFlushCallbacks(a, &flush, NULL);
    OTF2_Archive_SetSerialCollectiveCallbacks(a);
    OTF2_Archive_OpenEvtFiles(a);
    OTF2_EvtWriter *thread = OTF2_Archive_GetEvtWriter(a, 0), *meter = OTF2_Archive_GetEvtWriter(a, 1);
    OTF2_EvtWriter_Enter(thread, NULL, 0, 0);
    OTF2_EvtWriter_Leave(thread, NULL, 1000, 0);
    OTF2_Type type = OTF2_TYPE_UINT64;
    for (int i = 0; i < 6; i++)
        OTF2_EvtWriter_Metric(meter, NULL, 100 + 100 * i, 1, 1, &type,
                              &(OTF2_MetricValue){.unsigned_int = 1000 + 100 * i});
    OTF2_Archive_CloseEvtWriter(a, thread);
    OTF2_Archive_CloseEvtWriter(a, meter);
    OTF2_Archive_CloseEvtFiles(a);
    OTF2_Archive_OpenDefFiles(a);
    for (int i = 0; i < 2; i++)
        OTF2_Archive_CloseDefWriter(a, OTF2_Archive_GetDefWriter(a, i));
    OTF2_Archive_CloseDefFiles(a);
    OTF2_GlobalDefWriter *d = OTF2_Archive_GetGlobalDefWriter(a);
    OTF2_GlobalDefWriter_WriteClockProperties(d, 1000, 0, 1001, OTF2_UNDEFINED_TIMESTAMP);
    const char *text[] = {"", "main", "node", "process", "thread", "energy", "J"};
    for (int i = 0; i < 7; i++)
        OTF2_GlobalDefWriter_WriteString(d, i, text[i]);
    OTF2_GlobalDefWriter_WriteRegion(d, 0, 1, 1, 0, OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_COMPILER, 0, 0, 0, 0);
    OTF2_GlobalDefWriter_WriteSystemTreeNode(d, 0, 2, 2, OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    OTF2_GlobalDefWriter_WriteLocationGroup(d, 0, 3, OTF2_LOCATION_GROUP_TYPE_PROCESS, 0,
                                            OTF2_UNDEFINED_LOCATION_GROUP);
    OTF2_GlobalDefWriter_WriteLocation(d, 0, 4, OTF2_LOCATION_TYPE_CPU_THREAD, 2, 0);
    OTF2_GlobalDefWriter_WriteLocation(d, 1, 0, OTF2_LOCATION_TYPE_METRIC, 6, 0);
    OTF2_GlobalDefWriter_WriteMetricMember(d, 0, 5, 0, OTF2_METRIC_TYPE_OTHER, OTF2_METRIC_ACCUMULATED_START, type,
                                           OTF2_BASE_DECIMAL, 0, 6);
    OTF2_GlobalDefWriter_WriteMetricClass(d, 0, 1, &(OTF2_MetricMemberRef){0}, OTF2_METRIC_ASYNCHRONOUS,
                                          OTF2_RECORDER_KIND_ABSTRACT);
    OTF2_GlobalDefWriter_WriteMetricInstance(d, 1, 0, 1, OTF2_SCOPE_SYSTEM_TREE_NODE, 0);
    return OTF2_Archive_Close(a);
}
