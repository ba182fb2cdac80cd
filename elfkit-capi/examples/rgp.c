/* A driver hands a compute shader to Radeon GPU Profiler.
 *
 *     rgp > pipeline.elf && elfkit-dump --rgp pipeline.elf
 */

#include "support.h"

int main(void) {
    static const unsigned char s_endpgm[] = {0x00, 0x00, 0x81, 0xbf};

    ELFKIT_INIT(elfkit_rgp_shader, shader);
    shader.stage = ELFKIT_STAGE_COMPUTE;
    shader.hw_stage = ELFKIT_HW_STAGE_CS;
    shader.hash = 0x1234;
    shader.base_address = 0x800000010000;
    shader.code = s_endpgm;
    shader.code_size = sizeof s_endpgm;
    shader.sgpr_count = 16;
    shader.vgpr_count = 4;
    shader.wavefront_size = 64;

    ELFKIT_INIT(elfkit_rgp_record, record);
    record.elf_flags = ELFKIT_RGP_GFX9;
    record.pipeline_hash[0] = 1;
    record.pipeline_hash[1] = 2;
    record.shaders = &shader;
    record.shader_count = 1;

    elfkit_rgp_object *object;
    check(elfkit_rgp_object_new(&record, &object));
    elfkit_bytes bytes = elfkit_rgp_object_bytes(object);
    int failed = fwrite(bytes.data, 1, bytes.size, stdout) != bytes.size || fflush(stdout) != 0;
    elfkit_rgp_object_free(object);
    return failed;
}
